/* Encodes records. racetape/records.h declares their decoding. */
#ifndef RACETAPE_FORMAT_RECORD_CODEC_H
#define RACETAPE_FORMAT_RECORD_CODEC_H

#include "racetape/records.h"

size_t rt_encoded_record_size(const struct rt_record *record);

/* A NULL string is written as an empty one. */
void rt_encode_record(const struct rt_record *record, uint8_t *out);

#endif
