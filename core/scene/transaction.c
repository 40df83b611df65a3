#include "scene/transaction.h"

#include <string.h>

bool transaction_save(Transaction *transaction, void *address, size_t byte_count) {
    if (transaction->is_irreversible)
        return true;
    if (!array_reserve(&transaction->snapshots, transaction->snapshots.count + byte_count) ||
        !array_push(&transaction->undo_log, (LogEntry){.context = address, .snapshot_size = byte_count}))
        return set_memory_error(transaction->error);
    memcpy(transaction->snapshots.items + transaction->snapshots.count, address, byte_count);
    transaction->snapshots.count += byte_count;
    return true;
}

bool transaction_add_rollback_action(Transaction *transaction, TransactionAction action, void *context,
                                     void *argument) {
    if (transaction->is_irreversible ||
        array_push(&transaction->undo_log, (LogEntry){action, context, argument, 0}))
        return true;
    action(context, argument);
    return set_memory_error(transaction->error);
}

bool transaction_add_commit_action(Transaction *transaction, TransactionAction action, void *context,
                                   void *argument) {
    return array_push(&transaction->commit_log, (LogEntry){action, context, argument, 0}) ||
           set_memory_error(transaction->error);
}

static void free_block(void *, void *block) {
    free(block);
}

// `items` is the first member of an ARRAY.
static void free_array_items(void *, void *array) {
    void *items = nullptr;
    memcpy(&items, array, sizeof items);
    free(items);
}

bool transaction_reset_array_bytes(Transaction *transaction, void *array, size_t array_size, void *items) {
    if (!transaction_save(transaction, array, array_size) ||
        (items && !transaction_add_commit_action(transaction, free_block, nullptr, items)))
        return false;
    memset(array, 0, array_size);
    return transaction_add_rollback_action(transaction, free_array_items, nullptr, array);
}

static void clear_logs(Transaction *transaction) {
    free(transaction->undo_log.items);
    free(transaction->commit_log.items);
    free(transaction->snapshots.items);
    *transaction = (Transaction){};
}

void transaction_commit(Transaction *transaction) {
    for (size_t i = 0; i < transaction->commit_log.count; i++) {
        const LogEntry *log_entry = &transaction->commit_log.items[i];
        log_entry->action(log_entry->context, log_entry->argument);
    }
    clear_logs(transaction);
}

void transaction_roll_back(Transaction *transaction) {
    while (transaction->undo_log.count > 0) {
        const LogEntry *log_entry = &transaction->undo_log.items[--transaction->undo_log.count];
        transaction->snapshots.count -= log_entry->snapshot_size;
        if (log_entry->action)
            log_entry->action(log_entry->context, log_entry->argument);
        else
            memcpy(log_entry->context, transaction->snapshots.items + transaction->snapshots.count,
                   log_entry->snapshot_size);
    }
    clear_logs(transaction);
}
