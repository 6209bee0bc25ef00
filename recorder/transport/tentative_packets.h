/* The tentative packets of a context: the accesses that may be about to fault, and the events that
 * their warps had not sent. recorder/abi/faults.h tells how they come about. */
#ifndef RACETAPE_TRANSPORT_TENTATIVE_PACKETS_H
#define RACETAPE_TRANSPORT_TENTATIVE_PACKETS_H

#include "recorder/transport/in_flight.h"
#include "support/vector.h"

/* Empty when zeroed. It belongs to the drain until that has stopped. */
struct tentative_packets {
    VECTOR(uint64_t) words; /* Packets as the ring had them. */
};

void tentative_packets_take(struct tentative_packets *tentative, const uint64_t *packet);

/* After a fault: writes the events, and for each launch a record of its lowest thread's access. */
void write_tentative_packets(struct tentative_packets *tentative, struct in_flight *in_flight);

#endif
