const harmless = new Set("HARMLESS".split(" "))

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Smtw = async ({ client, directory }) => {
  /** @type {Map<string, string>} For each session, the one that the person started: a subagent has its own. */
  const roots = new Map()
  /** @type {Map<string, { agent: string, model: { providerID: string, modelID: string } }>} */
  const setups = new Map()
  /** @type {Map<string, { id: string, text: string, endsTurn: boolean }>} Each session's latest reply. */
  const replies = new Map()
  /** @type {Map<string, string>} Blocks that the model has not begun to answer. */
  const unanswered = new Map()
  /** @type {Set<string>} */
  const openCalls = new Set()
  /** @type {Promise<unknown>[]} */
  const lateTurns = []

  /** @type {(id: string) => Promise<string>} */
  const findRoot = async (id) => {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      roots.set(id, parent ? await findRoot(parent) : id)
    }
    return roots.get(id) ?? id
  }

  /** @type {(name: string, id: string, fields?: object) => Answer} */
  const tell = (name, id, fields) => {
    const root = roots.get(id) ?? id
    const agent_id = root === id ? undefined : id
    const answer = ask({ hook_event_name: name, session_id: root, agent_id, ...fields }, directory)
    const message = answer.notice
    if (message && process.argv.includes("run")) console.error(message)
    else if (message) client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }).catch(() => {})
    return answer
  }

  /** @type {(id: string, text: string, noReply: boolean) => Promise<unknown>} */
  const sendBack = (id, text, noReply) =>
    client.session.prompt({ path: { id }, body: { ...setups.get(id), noReply, parts: [{ type: "text", text }] } })

  /** @param {import("@opencode-ai/sdk").Part} part */
  const onPart = async (part) => {
    const id = part.sessionID
    const reply = replies.get(id)
    if (part.type === "step-start") unanswered.delete(id)
    if (part.type === "tool" && part.state.status === "error" && openCalls.delete(id + part.callID)) {
      const input = { tool: part.tool, callID: part.callID, args: part.state.input }
      tell("tool.failed", id, { input })
    }
    if (reply?.id !== part.messageID) return
    if (part.type === "tool") reply.endsTurn = false
    if (part.type === "text") reply.text = part.text
    if (part.type !== "step-finish" || part.reason !== "stop" || !reply.endsTurn) return
    // No hook can refuse a stop, but a message that is queued before the loop looks for more work keeps it going.
    const { refusal } = tell("stop", id, { output: { text: reply.text } })
    if (!refusal) return
    unanswered.set(id, refusal)
    await sendBack(id, refusal, true)
  }

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const isNew = (await findRoot(id)) === id && !setups.has(id)
      setups.set(id, { agent: message.agent, model: message.model })
      const started = isNew ? tell("session.start", id) : {}
      const output = { parts: parts.filter((part) => part.type === "text" && !part.synthetic) }
      const text = [started.advice, tell("chat.message", id, { output }).advice].filter(Boolean).join("\n")
      const last = parts.at(-1)
      if (!text || !last) return
      parts.push({ id: `${last.id}s`, sessionID: id, messageID: message.id, type: "text", text, synthetic: true })
    },

    "shell.env": async ({ sessionID: id }, { env }) => {
      if (id) Object.assign(env, { SMTW_OPENCODE_SESSION: await findRoot(id), SMTW_OPENCODE_AGENT: id })
    },

    "tool.execute.before": async (input, output) => {
      if (harmless.has(input.tool)) return
      await findRoot(input.sessionID)
      const { refusal } = tell("tool.execute.before", input.sessionID, { input, output })
      if (refusal) throw new Error(refusal)
      openCalls.add(input.sessionID + input.callID)
    },

    "tool.execute.after": async (input, output) => {
      if (!openCalls.delete(input.sessionID + input.callID)) return
      const { advice } = tell("tool.execute.after", input.sessionID, { input, output })
      if (advice && typeof output.output === "string") output.output += `\n\n${advice}`
    },

    event: async ({ event }) => {
      if (event.type === "message.part.updated") await onPart(event.properties.part)
      if (event.type === "message.updated") {
        const { info } = event.properties
        if (info.role === "assistant" && replies.get(info.sessionID)?.id !== info.id && !info.finish)
          replies.set(info.sessionID, { id: info.id, text: "", endsTurn: !info.summary })
      }
      if (event.type === "session.error") unanswered.delete(event.properties.sessionID ?? "")
      if (event.type === "session.idle") {
        // The loop ended before it saw the block, so that needs a turn of its own.
        const id = event.properties.sessionID
        const refusal = unanswered.get(id)
        if (unanswered.delete(id) && refusal && roots.get(id) === id) lateTurns.push(sendBack(id, refusal, false))
      }
    },

    dispose: async () => {
      await Promise.allSettled(lateTurns)
      for (const id of setups.keys()) if (roots.get(id) === id) tell("session.end", id)
    },
  }
}
