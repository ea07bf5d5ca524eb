python: 3.11.7
dependencies:
- -r requirements.txt
