const harmless = new Set("HARMLESS".split(" "))

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  /** @type {(string | undefined)[]} Advice that waits for the next run. */
  const held = []

  /** @type {(event: object, ctx: import("@earendil-works/pi-coding-agent").ExtensionContext) => Answer} */
  const tell = (event, ctx) => {
    const answer = ask({ ...event, session_id: ctx.sessionManager.getSessionId(), has_ui: ctx.hasUI }, ctx.cwd)
    if (answer.notice && ctx.hasUI) ctx.ui.notify(answer.notice, "warning")
    else if (answer.notice) console.error(answer.notice)
    return answer
  }

  pi.on("session_start", (event, ctx) => void held.push(tell(event, ctx).advice))

  pi.on("input", ({ type, text, source }, ctx) => void held.push(tell({ type, text, source }, ctx).advice))

  pi.on("before_agent_start", () => {
    const content = held.splice(0).filter(Boolean).join("\n")
    return content ? { message: { customType: "smtw", content, display: false } } : undefined
  })

  pi.on("tool_call", async (event, ctx) => {
    const answer = harmless.has(event.toolName) ? {} : tell(event, ctx)
    if (!answer.refusal || (answer.ask && (await ctx.ui.confirm("Run it anyway?", answer.refusal)))) return undefined
    return { block: true, reason: answer.refusal }
  })

  pi.on("tool_result", (event, ctx) => {
    const { advice } = harmless.has(event.toolName) ? {} : tell(event, ctx)
    if (!advice) return undefined
    return { content: [...event.content, { type: "text", text: advice }], structuredContent: event.structuredContent }
  })

  pi.on("agent_before_settle", ({ type, outcome, entries, context }, ctx) => {
    const last_message = context.contextMessages.findLast((message) => message.role === "assistant")
    const { refusal } = tell({ type, outcome, last_message }, ctx)
    if (!refusal) return undefined
    return {
      continue: true,
      entries: [...entries, { type: "custom_message", customType: "smtw", content: refusal, display: true }],
    }
  })

  pi.on("session_shutdown", (event, ctx) => void tell(event, ctx))
}
