"""Tables in, Altair charts out."""

from altair.utils.schemapi import disable_debug_mode

# Altair would check each part of a chart as it is made, which is a third of a redraw. It still checks the whole.
disable_debug_mode()
