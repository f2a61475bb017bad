import type { RunningLab } from "./start.ts";

/** Calls etcd's key-value API, behind the API server's back. Keys and values are in base64. */
export async function callEtcd(lab: RunningLab, method: string, body: object): Promise<any> {
  const reply = await fetch(`${lab.daemons.etcd.url}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}
