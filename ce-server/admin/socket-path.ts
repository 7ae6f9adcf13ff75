import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';

/** A socket's address holds 108 bytes on Linux, and 104 elsewhere. Node cuts a longer one without a word. */
const MAX_ADDRESS_BYTES = 100;

/** Only the server's account may enter it, which is all that guards the socket. */
export const socketFolderOf = (stateDir: string): string => join(stateDir, 'admin');

/** The address of the administrators' socket, which holds until it is released. */
export function socketAddressOf(stateDir: string): { readonly path: string; readonly release: () => void } {
  const path = join(socketFolderOf(stateDir), 'socket');
  if (Buffer.byteLength(path) <= MAX_ADDRESS_BYTES) return { path, release: () => undefined };
  const folder = openSync(socketFolderOf(stateDir), 'r');
  return { path: `/proc/self/fd/${folder}/socket`, release: () => closeSync(folder) };
}

/** Who is at the keyboard, for the audit log. It is the caller's own word, and grants nothing. */
export const OPERATOR_HEADER = 'crema-operator';
