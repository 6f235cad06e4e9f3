"""Typed text: its plain form, its sentences, its exam questions and edits to it."""
