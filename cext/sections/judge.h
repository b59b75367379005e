/* Puts evidence to the fitted networks. */
#ifndef SS_SECTIONS_JUDGE_H
#define SS_SECTIONS_JUDGE_H

#include "model/network.h"
#include "sections/evidence.h"

typedef struct {
    ss_network networks[SS_ASK_COUNT];
    ss_sections_record *record; /* unless NULL, keeps all evidence */
} ss_judge;

/* With the built-in networks. */
ss_judge ss_judge_default(void);

/* Log-odds. */
typedef struct {
    float yes, near;
} ss_answer;

ss_answer ss_judge_ask(const ss_judge *judge, const ss_evidence *evidence);

/* Judges a mark at its next age, and renews its belief. */
void ss_judge_mark(const ss_judge *judge, ss_hearing *hearing, int64_t index);

/* The probability that a section will begin at a future mark. `precedent` is as from ss_note_precedent. */
float ss_judge_future(const ss_judge *judge, const ss_hearing *hearing, const ss_mark *mark, int64_t *precedent);

#endif
