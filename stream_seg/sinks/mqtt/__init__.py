"""Events out and commands in, over MQTT."""
