"""Spoken English: tokens, and the small grammars that the kinds share."""
