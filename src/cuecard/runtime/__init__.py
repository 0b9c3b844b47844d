"""Conversations, jobs, timers and hooks: carries out what the engine decides."""
