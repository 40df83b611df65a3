// Intrusive doubly linked lists, for elements with `previous` and `next` members. The macros evaluate their
// arguments more than once.
#pragma once

#define linked_list_append(head, tail, element)          \
    do {                                                 \
        (element)->previous = (tail);                    \
        *((tail) ? &(tail)->next : &(head)) = (element); \
        (tail) = (element);                              \
    } while (0)

#define linked_list_remove(head, tail, element)                                          \
    do {                                                                                 \
        *((element)->previous ? &(element)->previous->next : &(head)) = (element)->next; \
        *((element)->next ? &(element)->next->previous : &(tail)) = (element)->previous; \
    } while (0)
