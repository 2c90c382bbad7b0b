"""The bridge to a Motoman UP6 on an XRC controller, and to the scale below it.

From the wire up: `frames` and `link` (no I/O), `line` (the serial port), `session` (requests and their replies),
`controller` (typed commands), `inform` (job files), `shelf` (Tandem's jobs on the controller), and `arm`.
"""
