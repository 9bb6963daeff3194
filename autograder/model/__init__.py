"""The scripted model: a Messages API that answers from a script, behind the real client."""
