import { Refusal } from '#hacp';
import { remark } from '../../config/write-yaml.js';
import type { UpstreamAddress } from '../upstream/address.js';
import { Connection, reasonOf } from '../upstream/connection.js';
import type { ToolList } from '../upstream/tool-list.js';

const STDERR_LINES_SHOWN = 5;

/** Connects, reads the list and hangs up. It calls no tool. */
export async function listTools(address: UpstreamAddress): Promise<ToolList> {
  const stderr: string[] = [];
  const connection = new Connection(address, {
    onStderr: (line) => void (stderr.length < STDERR_LINES_SHOWN && line.trim() && stderr.push(remark(line))),
  });
  try {
    await connection.open();
    return await connection.tools();
  } catch (error) {
    const wrote = stderr.length > 0 ? `. It wrote: ${stderr.join(' | ')}` : '';
    throw new Refusal(
      'UPSTREAM_UNREACHABLE',
      `cannot read the MCP server's tools: ${remark(reasonOf(error))}${wrote}`,
    );
  } finally {
    await connection.close();
  }
}
