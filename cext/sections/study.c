/* Runs the detector over a whole stream, for fitting and assessing its networks. */
#include "sections/detector.h"

bool ss_sections_use_network(ss_sections *sections, int question, int inputs, int hidden, int outputs,
                             const float *weights)
{
    if (question < 0 || question >= SS_ASK_COUNT || inputs < 1 || inputs > SS_SECTIONS_MAX_EVIDENCE || hidden < 1 ||
        hidden > SS_NETWORK_MAX_WIDTH || outputs < 1 || outputs > 2)
        return false;
    sections->judge.networks[question] = (ss_network){2, {inputs, hidden, outputs}, weights};
    return true;
}

static void keep_notices(ss_sections_record *record, ss_notices *notices, size_t decided)
{
    for (int i = 0; i < notices->count && record->notice_count < record->notice_capacity; i++) {
        record->decided[record->notice_count] = (int64_t)decided;
        record->notices[record->notice_count++] = notices->items[i];
    }
    notices->count = 0;
}

void ss_sections_study(ss_sections *sections, const ss_music_frame *frames, const ss_beat_state *beats, size_t count,
                       ss_sections_record *record)
{
    ss_notices notices = {0};
    sections->judge.record = record;
    for (size_t block = 0; block < count; block++) {
        ss_sections_step(sections, &frames[block], &beats[block], &notices);
        keep_notices(record, &notices, block + 1);
    }
    ss_sections_finish(sections, &notices);
    keep_notices(record, &notices, count);
    sections->judge.record = NULL;
}
