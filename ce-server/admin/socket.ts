// The REST API on a Unix socket, for administrators on the CE's host. It works when no certificate does.
import { once } from 'node:events';
import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { FaceParts } from '../face.js';
import { type Caller, Gate } from '../gate.js';
import { MESSAGE_CLASSES, withoutExpress } from '../messages.js';
import type { Visit } from '../policy/traffic.js';
import { restFace } from '../rest/face.js';
import { OPERATOR_HEADER, socketAddressOf, socketFolderOf } from './socket-path.js';

const nothing = () => undefined;

/** Whoever reaches the socket could as well edit the database, and so is an administrator, with no account and no limits. */
export class HostGate extends Gate {
  override authenticate(): Promise<void> {
    return Promise.resolve();
  }

  override admit({ headers }: IncomingMessage): Caller {
    const dn = `host:${/^[\w.@-]{1,64}$/.exec(String(headers[OPERATOR_HEADER] ?? ''))?.[0] ?? 'unknown'}`;
    const identity = { kind: 'x509', owner: dn, dn, fqans: [], limited: false, expiresAt: Infinity } as const;
    return { identity, credential: () => identity, isAdmin: true, readsAllUsage: true };
  }

  override enter(): Visit {
    return { hold: nothing, holdJobs: nothing, leave: nothing };
  }
}

/** For the server that holds the state folder's lock: a socket that is there already was left by a crash. Gives the way to close it. */
export async function listenOnHost(stateDir: string, parts: FaceParts): Promise<() => void> {
  mkdirSync(socketFolderOf(stateDir), { recursive: true, mode: 0o700 });
  chmodSync(socketFolderOf(stateDir), 0o700);
  const { path, release } = socketAddressOf(stateDir);
  rmSync(path, { force: true });
  const server = createServer(MESSAGE_CLASSES, withoutExpress(restFace(parts)));
  await once(server.listen(path), 'listening');
  return () => {
    server.close().closeAllConnections();
    release();
  };
}
