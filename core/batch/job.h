// The JobFunction implementations, which process one input in a worker process.
#pragma once

#include "batch/worker.h"

MessageType job_render(Worker *worker, const Job *job, TinctError *error);
// Sends a MESSAGE_REFERENCE for each file that the input of `job` references, without loading that input.
MessageType job_list_references(Worker *worker, const Job *job, TinctError *error);
// Sends the description of the input of `job`.
MessageType job_describe(Worker *worker, const Job *job, TinctError *error);
