"""The parts of the figures. Only `display.figures` imports these, and with them matplotlib."""
