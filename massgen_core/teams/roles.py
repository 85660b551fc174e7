"""Ready-made sets of three roles, which make a team's agents come at one task from different sides."""

from typing import NamedTuple


class Role(NamedTuple):
    """The settings of an agent, by their names in a config."""

    name: str
    system_message: str
    looks_for: str


ROLE_SETS: dict[str, tuple[Role, ...]] = {
    "A decision": (
        Role("Advocate", "Find the option with the most to gain, and make the case for it.", "correct and bold"),
        Role("Critic", "Look for what could go wrong, and for what is being assumed.", "correct and aware of risks"),
        Role("Treasurer", "Weigh what each option costs and brings in. Give figures.", "correct and affordable"),
    ),
    "Getting it right": (
        Role("Solver", "Work the problem out step by step before you answer.", "correct and well reasoned"),
        Role("Checker", "Reach the answer in two ways, and say so if they differ.", "correct and checked"),
        Role("Doubter", "Suspect the obvious answer. Look for a catch in the question.", "correct and exact"),
    ),
    "Writing": (
        Role("Storyteller", "Write vividly, with concrete details and a strong opening.", "vivid and original"),
        Role("Editor", "Write plainly and briefly. Cut whatever does no work.", "clear and concise"),
        Role("Newcomer", "Write for someone who knows nothing of the subject.", "easy to follow"),
    ),
    "Code": (
        Role("Builder", "Write the simplest code that does all that is asked.", "correct and simple"),
        Role("Tester", "Think of the inputs that would break it, and handle them.", "correct in every case"),
        Role("Reviewer", "Write code that is safe, and easy for others to change.", "correct and readable"),
    ),
}
