"""Find, explain and teach Chinese semantic errors (病句)."""
