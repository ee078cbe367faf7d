import { fileURLToPath } from 'node:url';

/** The compiled firmware, which is packed beside dist/. */
export const FIRMWARE_IMAGE = fileURLToPath(new URL('../../firmware/tsl235r.hex', import.meta.url));
export const FIRMWARE_BAUD = 115_200;
