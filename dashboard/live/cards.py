"""Kept for programs that import it from here."""

from massgen_core.web.cards import Card, card_for

__all__ = ["Card", "card_for"]
