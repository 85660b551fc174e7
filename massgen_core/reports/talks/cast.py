from massgen_core.reports.reported_run import ReportedRun


def Cast(state, notes, blind):  # TEMP, until room.py has moved
    return ReportedRun(state, notes).with_names_hidden(blind)
