#include "api/notice.h"

void ss_notices_add(ss_notices *notices, ss_notice notice)
{
    if (notices->count < SS_NOTICES_PER_CALL)
        notices->items[notices->count++] = notice;
}

int64_t ss_notices_new_id(ss_notices *notices)
{
    return ++notices->last_id;
}
