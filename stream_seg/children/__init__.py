"""Child processes that hold a driver. Drivers block, chatter and can hang for good, so these are killed, not closed.

Parent and child talk over a socket, since that is all that an event loop or `select` can wait for on every system.
"""
