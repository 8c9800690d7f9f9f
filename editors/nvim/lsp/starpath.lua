---@type vim.lsp.Config
return {
  cmd = { 'starpath', 'lsp' },
  -- The server itself tells graphs from other YAML.
  filetypes = { 'yaml' },
  root_markers = { 'starpath.toml', '.git' },
  init_options = { clientCommands = true, previewNotifications = true },
  handlers = {
    ['starpath/previewChanged'] = function(_, change)
      require('starpath').on_changed(change.document)
    end,
  },
  commands = {
    ['starpath.simulate'] = require('starpath').lens('simulate'),
    ['starpath.showIr'] = require('starpath').lens('compile'),
    ['starpath.chooseScenario'] = require('starpath').lens('scenario'),
    ['starpath.test'] = require('starpath').lens('test'),
  },
}
