cmake_minimum_required(VERSION 3.21)
project(mfrl_planner)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FlyMission.action
  msg/AutopilotCommand.msg
  msg/AutopilotConfiguration.msg
  msg/AutopilotStatus.msg
  msg/Fence.msg
  msg/FlightEvent.msg
  msg/MissionOptions.msg
  msg/PayloadCommand.msg
  msg/PolynomialSegment.msg
  msg/PolynomialTrajectory.msg
  msg/RateCommand.msg
  msg/SocPrediction.msg
  msg/Waypoint.msg
  msg/Waypoints.msg
  srv/PlanMission.srv
  srv/SetFences.srv
  srv/SetHome.srv
  srv/TakeOff.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# For the ROS wheels under pixi. They export include folders that only their builder had, and
# their generator exports ours, which CMake refuses while the environment is in the source tree.
get_directory_property(python_bindings IMPORTED_TARGETS)
list(FILTER python_bindings INCLUDE REGEX "__rosidl_generator_py$")
foreach(target IN LISTS python_bindings ITEMS ${PROJECT_NAME}__rosidl_generator_py)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders)
    list(FILTER folders EXCLUDE REGEX "^/opt/python/")
    list(TRANSFORM folders REPLACE "^(/.+)$" "$<BUILD_INTERFACE:\\1>")
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endforeach()

# rosidl has called ament_python_install_package() for this name, which may happen only once.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
install(PROGRAMS scripts/executor DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/planner scripts/mfrl DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/mavlink_bridge scripts/mavros_bridge DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/racer DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/send_mission DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/simulator DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE PATTERN "conda-pypi-map.json" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # The other suites need the training libraries, which an aircraft does not carry.
  set(suites onboard executor nodes)
  # A suite that skips itself whole counts as failed, so this one is added only where it can run.
  execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import launch_testing"
    RESULT_VARIABLE import_status ERROR_QUIET)
  if(import_status EQUAL 0)
    list(APPEND suites launch)
  endif()
  foreach(suite IN LISTS suites)
    ament_add_pytest_test(${suite} test/${suite} TIMEOUT 900 ENV ROS_PYTHON_CHECK_FIELDS=1)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
