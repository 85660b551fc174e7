"""The same calls as a run in which all agree, made with LiteLLM alone: `python -m benchmarks.bare URL AGENTS`."""

import asyncio
import os
import sys

os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")

import litellm


async def _ask(url: str, agent: int, prompt: str) -> str:
    messages = [{"role": "user", "content": prompt}]
    stream = await litellm.acompletion(
        f"hosted_vllm/steady-{agent}", messages, api_base=url, api_key="none", stream=True
    )
    return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])


async def main(url: str, agents: int) -> None:
    answers = await asyncio.gather(*(_ask(url, agent, "Write something.") for agent in range(agents)))
    shown = "".join(f'<answer label="{number}">{answer}</answer>' for number, answer in enumerate(answers))
    await asyncio.gather(*(_ask(url, agent, f"{shown} VOTE:") for agent in range(agents)))
    await _ask(url, 0, shown)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
