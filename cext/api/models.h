/* The fitted models that the analysis asks, and the names of what it gives them. docs/research/models.md has their format. */
#ifndef SS_API_MODELS_H
#define SS_API_MODELS_H

#include "api/network.h"

/* Each has an entry in engine/models.c, and a file of its name. */
typedef enum {
    SS_MODEL_PULSE,
    SS_MODEL_BAR,
    SS_MODEL_CUE, /* these five are in the order of ss_question */
    SS_MODEL_EARLY,
    SS_MODEL_LATE,
    SS_MODEL_UPCOMING,
    SS_MODEL_SAME,
    SS_MODEL_CONTENT,
    SS_MODEL_ITEM,
    SS_MODEL_TRACK,
    SS_MODEL_COUNT
} ss_model;

/* Whatever is made with a set keeps its pointers, so the networks must outlive it. Each must have been fitted to the
 * inputs that ss_model_name_inputs lists, and give ss_model_outputs values. */
typedef struct {
    const ss_network *networks[SS_MODEL_COUNT];
} ss_models;

typedef struct {
    int count; /* may exceed the names that fit */
    char names[SS_NETWORK_MAX_WIDTH][80];
    char group[48];
} ss_input_names;

/* A row of inputs as it is being filled, by the functions of model/inputs.h. */
typedef struct {
    float *values; /* room for all of the model's inputs */
    int count;
    ss_input_names *names; /* NULL, except to learn the names */
} ss_inputs;

const char *ss_model_name(ss_model model);
int ss_model_outputs(ss_model model);

/* Runs the very code that computes the model's inputs, once, and adds their names to `names`, which starts from all
 * zeros. False when memory runs out. */
bool ss_model_name_inputs(ss_model model, ss_input_names *names);

#endif
