"""Find the tasks in a recording, and the microphone among its channels."""
