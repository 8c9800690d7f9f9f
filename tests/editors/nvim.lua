-- Drives the plugin in a headless Neovim: nvim --clean --headless -n -l nvim.lua

local here = vim.fs.dirname(vim.fs.abspath(arg[0]))
local project = vim.fn.tempname()
vim.system({ 'cp', '-r', here .. '/project', project }):wait()
vim.fn.chdir(project)
vim.opt.runtimepath:append(vim.fs.normalize(here .. '/../../editors/nvim'))
vim.cmd.runtime('plugin/starpath.lua')
-- No registry has nvim-dap, so the two tables that it reads stand in for it.
local dap = { adapters = {}, configurations = {} }
package.loaded.dap = dap

---@param what string
---@param condition fun(): any
local function eventually(what, condition)
  local function holds()
    return condition() and true or false
  end
  assert(vim.wait(30000, holds, 20), 'it never came true that ' .. what)
  io.write('  ✔ ', what, '\n')
end

--- Whether a buffer whose name matches `name` holds `text`.
---@param name string
---@param text string
---@return fun(): boolean
local function holds(name, text)
  return function()
    return vim.iter(vim.api.nvim_list_bufs()):any(function(buffer)
      local content = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
      return vim.api.nvim_buf_get_name(buffer):find(name) ~= nil and content:find(text, 1, true) ~= nil
    end)
  end
end

vim.notify = function(message)
  io.write('    ', message, '\n')
end

io.write('Neovim ', tostring(vim.version()), '\n')
vim.cmd.edit('graph.yaml')
eventually('a misspelt target is marked', function()
  return vim.iter(vim.diagnostic.get(0)):any(function(it)
    return it.code == 'unknown-node' and it.lnum == 10 and it.col == 10
  end)
end)

vim.api.nvim_win_set_cursor(0, { 11, 11 })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == 'Change to `draft`'
  end,
})
eventually('its fix applies', function()
  return vim.fn.getline(11) == '    fail: draft' and #vim.diagnostic.get(0) == 0
end)

vim.fn.setline(11, '    fail: dr')
local at = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 10, character = 12 } }
local completions = assert(vim.lsp.buf_request_sync(0, 'textDocument/completion', at, 30000))[1].result
local completion = vim.iter(completions.items or completions):find(function(item)
  return item.label == 'draft'
end)
vim.lsp.util.apply_text_edits({ completion.textEdit }, vim.api.nvim_get_current_buf(), 'utf-8')
eventually('a target completes', holds('graph.yaml', 'fail: draft'))

vim.lsp.buf.rename('write')
eventually('a node is renamed', holds('graph.yaml', '  write: {kind: reason'))
assert(vim.fn.getline(11) == '    fail: write')

eventually('hints and lenses are on', function()
  local lenses = vim.lsp.codelens.get(vim.fn.has('nvim-0.12') == 1 and { bufnr = 0 } or 0)
  return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 and #lenses > 0
end)

vim.cmd('Starpath compile')
eventually('the IR shows', holds('^starpath://compile', 'ir_version'))
vim.cmd('Starpath simulate')
eventually('the trace shows', holds('^starpath://trace', 'send'))
vim.fn.setline(3, '  triage: {kind: classify, input: ticket, labels: [spam, question]}')
eventually('the trace follows an edit', function()
  return not holds('^starpath://trace', 'send')()
end)

local address
vim.ui.open = function(opened)
  address = opened
end
vim.cmd('Starpath preview')
eventually('the preview opens', function()
  return address
end)

--- Asks as the page would.
---@param route string
---@param body table
---@return string
local function post(route, body)
  local script = [[
    const [url, body] = process.argv.slice(1);
    const request = { method: "POST", headers: { "content-type": "application/json" }, body };
    fetch(url, request).then((response) => response.text()).then(console.log);
  ]]
  return vim.fn.system({ 'node', '-e', script, address .. route, vim.json.encode(body) })
end

--- Whether the preview's run takes this path once `triage` says `question`.
---@param path string
local function flipped(path)
  return function()
    local flip = { picks = { { node = 'triage', visit = 0, field = 'verdict', value = 'question' } } }
    local steps = vim.iter(vim.json.decode(post('view', flip)).run.steps)
    return steps
      :map(function(step)
        return step.node
      end)
      :join(' ') == path
  end
end
eventually('a flipped verdict changes the path of the unsaved text', flipped('triage write review send'))
vim.fn.setline(10, '    pass: done')
vim.cmd.doautocmd('TextChanged')
eventually('the preview follows an edit', flipped('triage write review'))
post('reveal', { file = vim.api.nvim_buf_get_name(0), line = 5, column = 3 })
eventually('a click moves the cursor', function()
  return vim.deep_equal(vim.api.nvim_win_get_cursor(0), { 5, 2 })
end)

vim.cmd('silent write')
vim.cmd.only()
vim.cmd.edit('hello.test.yaml')
eventually('a test file has hints too', function()
  return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 2
end)
vim.cmd('Starpath test')
eventually('a failed scenario is in the quickfix list', function()
  local items = vim.fn.getqflist()
  return #items == 1 and items[1].lnum == 5
end)

vim.cmd.cclose()
vim.cmd('Starpath run --json')
eventually('a graph runs in a terminal', holds('^term:', '"status":"done"'))

eventually('nvim-dap is given an adapter that answers', function()
  local request = vim.json.encode({ seq = 1, type = 'request', command = 'initialize' })
  local command = { dap.adapters.starpath.command, unpack(dap.adapters.starpath.args) }
  local reply = vim.fn.system(command, ('Content-Length: %d\r\n\r\n%s'):format(#request, request))
  return reply:find('"supportsStepBack":true') and #dap.configurations.yaml == 3
end)

vim.cmd.new('other.yaml')
local other = { textDocument = { uri = vim.uri_from_bufnr(0) } }
assert(vim.lsp.buf_request_sync(0, 'textDocument/documentSymbol', other, 30000))
eventually('other YAML is left alone', function()
  return #vim.diagnostic.get(0) == 0 and not vim.lsp.inlay_hint.is_enabled({ bufnr = 0 })
end)

vim.cmd('checkhealth starpath')
eventually('the health check passes', holds('^health', 'The language server is running'))
vim.cmd.help(':Starpath-preview')
eventually('the help opens', holds('starpath.txt', 'Open the diagram'))
