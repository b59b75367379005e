"""The columns of the CSV file that `eval` writes and `stats` reads."""

SONG = "song"
DURATION = "duration"

BOUNDARY_COLUMNS = {
    "hit3_f": "F-measure@3.0",
    "hit3_p": "Precision@3.0",
    "hit3_r": "Recall@3.0",
    "hit05_f": "F-measure@0.5",
    "hit05_p": "Precision@0.5",
    "hit05_r": "Recall@0.5",
    "deviation_r2e": "Ref-to-est deviation",
    "deviation_e2r": "Est-to-ref deviation",
}
"""Each with its key in mir_eval. The plain name holds the trimmed score."""

NAMING_COLUMNS = {
    "pairwise_f": "Pairwise F-measure",
    "pairwise_p": "Pairwise Precision",
    "pairwise_r": "Pairwise Recall",
    "entropy_f": "NCE F-measure",
    "entropy_over": "NCE Over",
    "entropy_under": "NCE Under",
}

MAIN_COLUMNS = BOUNDARY_COLUMNS | NAMING_COLUMNS
UNTRIMMED_COLUMNS = {f"{column}_untrimmed": key for column, key in BOUNDARY_COLUMNS.items()}
TIMER_COLUMNS = {f"timer_{column}": BOUNDARY_COLUMNS[column] for column in ("hit3_f", "hit05_f")}
SCORE_COLUMNS = MAIN_COLUMNS | UNTRIMMED_COLUMNS | TIMER_COLUMNS
