"""Studies: several mixes put to many questions, graded and compared."""
