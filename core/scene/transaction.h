// An undo log that makes an edit atomic: the edit is either committed, or rolled back without allocating.
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef void (*TransactionAction)(void *context, void *argument);

typedef struct LogEntry {
    TransactionAction action; // nullptr for a snapshot
    void *context;            // of a snapshot: the address to restore
    void *argument;
    size_t snapshot_size;
} LogEntry;

// A zero-initialized transaction has no changes. Each function that logs returns false if allocation fails,
// and then sets `*error`.
typedef struct Transaction {
    ARRAY(LogEntry) undo_log, commit_log;
    ARRAY(char) snapshots;
    bool is_irreversible; // the caller destroys the scene after a failure, so no undo log is recorded
    TinctError *error;
} Transaction;

// Logs the `byte_count` bytes at `address`, which a rollback restores.
[[nodiscard]] bool transaction_save(Transaction *transaction, void *address, size_t byte_count);
#define transaction_assign(transaction, lvalue, value) \
    (transaction_save(transaction, &(lvalue), sizeof(typeof(lvalue))) && ((lvalue) = (value), true))

// Logs `action` for a rollback. If logging fails, `action` runs immediately.
[[nodiscard]] bool transaction_add_rollback_action(Transaction *transaction, TransactionAction action,
                                                   void *context, void *argument);
// Defers `action`, which cannot be undone, such as freeing memory, until the commit.
[[nodiscard]] bool transaction_add_commit_action(Transaction *transaction, TransactionAction action,
                                                 void *context, void *argument);

// Resets `array`, an ARRAY, to empty. The commit frees the old items, and a rollback frees the new items.
#define transaction_reset_array(transaction, array) \
    transaction_reset_array_bytes(transaction, array, sizeof *(array), (array)->items)
[[nodiscard]] bool transaction_reset_array_bytes(Transaction *transaction, void *array, size_t array_size,
                                                 void *items);

// The commit and the rollback leave `transaction` empty and reversible. The commit runs its actions in the
// order of logging, and the rollback in reverse.
void transaction_commit(Transaction *transaction);
void transaction_roll_back(Transaction *transaction);
