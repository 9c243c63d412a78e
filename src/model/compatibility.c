/* Sets the headers of two profiles side by side. */
#include "model/compatibility.h"

#include "base/text.h"
#include "model/header.h"

static const char *lone_event(const struct profile *profile, const struct profile *other) {
    for (uint32_t event = 0; event < profile->event_count; event++) {
        const char *name = lcg_text(profile, profile->events[event].name);
        if (lcg_profile_find_event(other, name) == NONE) {
            return name;
        }
    }
    return NULL;
}

static enum agreement agreement(bool old_says, bool new_says, bool are_equal) {
    return old_says != new_says ? ONE_IS_SILENT : !old_says || are_equal ? AGREE : DIFFER;
}

static bool have_equal_periods(const struct profile *a, const struct profile *b) {
    return a->periods.count > 0 && a->periods.count == b->periods.count &&
           memcmp(a->periods.items, b->periods.items, a->periods.count * sizeof(uint64_t)) == 0;
}

/* Without them, as in an idle period, the format versions do not differ. */
static bool has_definitions(const struct profile *profile) {
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (profile->functions.items[id].line) {
            return true;
        }
    }
    return false;
}

struct compatibility lcg_check_compatibility(const struct profile *old, const struct profile *new) {
    const char *old_vm = lcg_profile_note(old, NOTE_VM), *new_vm = lcg_profile_note(new, NOTE_VM);
    return (struct compatibility){
        .lone_events = {lone_event(old, new), lone_event(new, old)},
        .recursion_differs = lcg_profile_has_root(old) != lcg_profile_has_root(new),
        .vm = agreement(old_vm, new_vm, old_vm && new_vm && lcg_equal(old_vm, new_vm)),
        .mode = agreement(old->mode, new->mode, old->mode == new->mode),
        .clock = agreement(old->clock, new->clock, old->clock == new->clock),
        .period = agreement(old->periods.count, new->periods.count, have_equal_periods(old, new)),
        .versions_differ = has_definitions(old) && has_definitions(new) &&
                           lcg_profile_has_origins(old) != lcg_profile_has_origins(new),
    };
}
