# Sources, sinks, formats and transports: part of nostos_operators.
nostos_add_folders(nostos_operators io)
