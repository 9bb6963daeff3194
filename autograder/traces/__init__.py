"""Reading recorded conversations, in the formats that people have."""
