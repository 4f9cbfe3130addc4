tools:
  codemem_recall:
    signature: "codemem_recall <query>"
    docstring: >-
      Searches the records of earlier work in this repository: fixes that passed, attempts that failed,
      and advice. Use it once at the start of the task, and again when a test fails or an error is new to you.
    arguments:
      - name: query
        type: string
        description: "The problem in a few sentences, or the error with its traceback, or a file or symbol."
        required: true
  codemem_remember:
    signature: "codemem_remember <advice>"
    docstring: >-
      Keeps a piece of advice for later work in this repository, such as how to run the tests or a trap to avoid.
      Use it only for what you have confirmed and what will hold beyond this task.
    arguments:
      - name: advice
        type: string
        description: "A few sentences that stand alone, with the names of files and commands. No secrets."
        required: true
