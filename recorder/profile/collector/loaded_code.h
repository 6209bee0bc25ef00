/* What the estimates need of the program's code: its cubins, and which kernels come with PTX. */
#ifndef RACETAPE_COLLECTOR_LOADED_CODE_H
#define RACETAPE_COLLECTOR_LOADED_CODE_H

#include "recorder/profile/collector/cupti.h"

void save_cubin(const CUpti_ModuleResourceData *module);

/* Asks for the callbacks that image_loading takes. */
CUptiResult watch_images(CUpti_SubscriberHandle subscriber);
void image_loading(CUpti_CallbackId call, const void *parameters);

#endif
