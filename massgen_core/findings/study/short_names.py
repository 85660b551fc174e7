"""Short names for the teams that a search makes, whose own list all their models and do not fit a chart."""

from massgen_core.findings.study.facts import Study

_MOST_CHARS = 20


def short_name(study: Study, mix: int) -> str:
    name, made = study.plan.mixes[mix].name, list(study.plan.made)
    return f"Team {made.index(mix) + 1}" if mix in made and len(name) > _MOST_CHARS else name


def short_names_explained(study: Study) -> str:
    names = {short_name(study, mix): study.plan.mixes[mix].name for mix in study.plan.made}
    return " ".join(f"{short} is {name}." for short, name in names.items() if short != name)
