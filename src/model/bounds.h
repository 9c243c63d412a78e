/* The bounds of a recording's options, which the command checks before the module does. */
#ifndef LCG_MODEL_BOUNDS_H
#define LCG_MODEL_BOUNDS_H

/* Macros, so that messages can spell them. */
#define LEAST_INTERVAL_MS 0.1
#define MOST_INTERVAL_MS 60000
#define MOST_DEPTH 100000

#define SPELT(bound) SPELT_AS_IS(bound)
#define SPELT_AS_IS(text) #text

#endif
