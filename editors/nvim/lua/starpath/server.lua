-- The program, and its language server's own requests.

local M = {}

---@class starpath.Target What a code lens passes to its command, and what each request takes.
---@field textDocument lsp.TextDocumentIdentifier
---@field scenario? string|vim.NIL

---@param message string
function M.fail(message)
  vim.notify('starpath: ' .. message, vim.log.levels.ERROR)
end

--- The program that the server's command line names.
---@return string
function M.program()
  local cmd = vim.lsp.config.starpath.cmd
  return type(cmd) == 'table' and cmd[1] or 'starpath'
end

---@param name string
---@param target starpath.Target
---@param on_result fun(result: table)
---@param on_error? fun(message: string)
function M.request(name, target, on_result, on_error)
  on_error = on_error or M.fail
  local buffer = vim.uri_to_bufnr(target.textDocument.uri)
  local client = vim.lsp.get_clients({ name = 'starpath', bufnr = buffer })[1]
    or vim.lsp.get_clients({ name = 'starpath' })[1]
  if not client then
    return on_error('the server is not running; see :checkhealth starpath')
  end
  ---@diagnostic disable-next-line: param-type-mismatch (the method is the server's own)
  client:request('starpath/' .. name, target, function(problem, result)
    if result then
      on_result(result)
    else
      on_error(problem and problem.message or 'this file is not an agent graph')
    end
  end, buffer)
end

return M
