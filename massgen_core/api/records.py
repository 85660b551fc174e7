"""Opens what is stored, from Python."""

from massgen_core.analysis.record import RunRecord, run_record
from massgen_core.api.arguments import require_id
from massgen_core.api.studies import record_of
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import StudyRecord
from massgen_core.findings.search_record import RecommendationRecord
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study
from massgen_core.transfer.recordings import stored_run


def load(id: str) -> RunRecord | StudyRecord | RecommendationRecord:
    """Returns the record of the run, study or search with that id, as it stands. No model is called."""
    require_id(id)
    with Store() as store:
        if id == RECORDED_ID:
            add_recorded_study(store)
        if Studies(store).rows(id):
            return record_of(findings_of(store, id))
        return run_record(stored_run(store, id))
