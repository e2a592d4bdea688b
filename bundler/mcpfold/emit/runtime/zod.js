// The SDK's zod tries `new Function("")` while it loads. That is caught, but it is reported as a violation.
(globalThis.__zod_globalConfig ??= {}).jitless ??= true;
