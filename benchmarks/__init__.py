"""Measurements. They print figures and assert nothing; see docs/measurements.md."""
