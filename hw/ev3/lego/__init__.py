"""A brick with LEGO's own firmware, by USB or Bluetooth. It runs on the laptop, and shows the driver ev3dev's devices.

protocol    the bytes of direct commands, with no I/O
ports       USB and serial ports, and finding a brick among them
link        one question at a time, and the brick's inputs as last answered
devices     motors, sensors and the battery, with ev3dev's attributes
transport   all of that, for the driver
"""
