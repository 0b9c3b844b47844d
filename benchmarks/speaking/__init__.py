"""The parts of the voice benchmark."""
