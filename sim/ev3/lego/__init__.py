"""LEGO's firmware on the emulated brick: the byte codes that Tandem sends, its motor control, and a link's delays."""
