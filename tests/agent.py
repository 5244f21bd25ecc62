"""An agent's session, as the events that Claude Code would send."""

import json


class Agent:
    def __init__(self, project, session="one", host="claude", **fields):
        self.project, self.host = project, host
        self.fields = {"session_id": session, "cwd": str(project.root), **fields}

    def payload(self, event, **fields):
        return json.dumps({"hook_event_name": event, **self.fields, **fields})

    def send(self, event, **fields):
        """The context or the denial's reason, or an empty text. No hook may have failed on the way."""
        done = self.project.run("hook", self.host, stdin=self.payload(event, **fields))
        log = self.project.root / ".git/memfiles/hook-failures.log"
        assert not log.is_file(), log.read_text()
        assert done.stderr == ""
        if not done.stdout:
            return ""
        [output] = json.loads(done.stdout).values()
        assert output.pop("hookEventName") == event
        assert output.pop("permissionDecision", None) == ("deny" if event == "PreToolUse" else None)
        [text] = output.values()
        return text

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def read(self, file):
        return self.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(self.project.root / file)})

    def wrote(self, file):
        return self.send("PostToolUse", tool_name="Write", tool_input={"file_path": file, "content": ""})

    def ran(self, command, error=None):
        tool = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUseFailure", error=error, **tool) if error else self.send("PostToolUse", **tool)

    def would(self, tool, **tool_input):
        return self.send("PreToolUse", tool_name=tool, tool_input=tool_input)

    def stop(self, **fields):
        """Why the agent is sent back at the end of its turn, or an empty text."""
        done = self.project.run("hook", self.host, stdin=self.payload("Stop", **fields))
        log = self.project.root / ".git/memfiles/hook-failures.log"
        assert not log.is_file(), log.read_text()
        reply = json.loads(done.stdout or '{"decision": "block", "reason": ""}')
        assert reply.pop("decision") == "block"
        return reply.pop("reason")

    def shell(self, command):
        """Run a command for real between its two hooks, and return what the second says."""
        assert self.would("Bash", command=command) == ""
        output = self.project.spawn("bash", "-c", command, cwd=self.fields["cwd"]).stdout
        return self.send(
            "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response={"stdout": output}
        )

    def edit(self, file, old, new):
        """Make an edit for real, and tell only the hook that comes after it."""
        self.project.write(file, self.project.read(file).replace(old, new))
        tool_input = {"file_path": file, "old_string": old, "new_string": new}
        return self.send("PostToolUse", tool_name="Edit", tool_input=tool_input)

    def end(self):
        return self.send("SessionEnd", reason="other")
