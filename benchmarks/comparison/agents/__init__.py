"""The same booking flow, once for each system. Each module runs in that system's own environment.

A module's `agent(client, calendar, folder)` is an async context manager, and `folder` is None for a store in memory.
It gives `pick_up(id, speak)`, which opens or resumes a call, greets the caller and returns its `turn(text)`.
Whatever the agent says goes to `speak`, as early as the system allows.
"""
