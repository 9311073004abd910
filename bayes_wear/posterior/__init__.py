"""Answers from a specification and its draws, one question a module."""
